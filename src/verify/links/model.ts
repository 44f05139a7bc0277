import type { Criterion } from '../criteria/model.ts'
import type { Test } from '../tests/model.ts'

/** Where a link was declared. */
export type Via = 'title' | 'tag' | 'docstring' | 'comment' | 'suite' | 'banner' | 'paired-comment' | 'criterion-text'

/** How the story of a label was settled. */
export type Owner =
  'unique-id' | 'qualified' | 'suite-or-banner' | 'file-header' | 'file-list' | 'only-document' | 'criterion-text'

/**
 * How a test file names a story: `story:4-2`, `epic:4`, or `doc:glaze-stock` for a document's file or folder.
 * What a handle stands for is decided only when the project's documents are at hand.
 */
export type Handle = string

/** A test's claim to a criterion's id. It depends on the test file alone, and so is remembered with its parse. */
export interface Claim {
  /** Normalised. */
  id: string
  /** As written. */
  label: string
  via: Via
  /** Read from an identifier, where the id's end is not marked: `test_ac_ctx_cancel_stops_early`. */
  isOpen?: true
  /** Not a link, but a reason to suggest the test: one id of a range, or of a pasted list. */
  isHint?: true
  /** The stories written with the id. */
  qualifiers?: Handle[]
  /** The stories that the test, then its suites and banners, name; nearest first. */
  scopes?: Handle[][]
  /** For the label of a suite or a banner: the stories that the test itself names. */
  fallback?: Handle[]
  /** Stories mentioned nearby. They own nothing, but the label is ambiguous if it would go to another. */
  doubts?: Handle[]
}

/** What a test, its suites and its banner claim, and the stories that they name. */
export interface Labelling {
  claims: Claim[]
  stories: Handle[]
}

export interface FileLabels {
  /** Each only once, since the tests of a file mostly share a few. */
  labellings: Labelling[]
  /** For each test in source order, the index of its labelling. */
  ofTests: number[]
  /** `isAside` is set where the header names its stories only in the course of a sentence. */
  header: { stories: Handle[]; isAside: boolean; claims: Claim[] }
}

export interface TestLink {
  /** In any state: `coverageOf` says whether it can be coverage. */
  test: Test
  via: Via
  owner: Owner
  label: string
  /** The label names a part of the criterion, as `AC8b` does of AC-8. */
  partial: boolean
}

export interface CriterionLinks {
  links: TestLink[]
  /** Labels that may mean this criterion, with the stories or files that they might belong to. Never counted. */
  ambiguous: { test: Test; label: string; candidates: string[] }[]
  /** Where no link can count: tests worth a look, best first. Never counted. */
  likely: { file: string; test: Test; why: string }[]
  /** Tests that the criterion's text names and that were not found. */
  missingTests: string[]
}

export interface Links {
  byCriterion: Map<Criterion, CriterionLinks>
}
