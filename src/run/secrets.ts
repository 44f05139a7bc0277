import { knownSecrets, type SecretSources } from '../store/known-secrets.ts'
import type { Project } from '../store/project.ts'
import { Masker } from './masker.ts'

/** Masks the secrets that a program run in this project could see. */
export function projectMasker(project: Project, sources?: SecretSources): Masker {
  return new Masker(knownSecrets(project, sources).map(({ value }) => value))
}
