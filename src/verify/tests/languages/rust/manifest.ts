interface CargoTarget {
  name?: string
  path?: string
  test?: boolean
  harness?: boolean
  'required-features'?: string[]
}

export interface Manifest {
  autotests: boolean
  /** Those that are on by default. */
  features: string[]
  targets: (CargoTarget & { path: string })[]
}

/** Reads which targets `Cargo.toml` names, and which features it turns on. */
export async function readManifest(text: string): Promise<Manifest> {
  const document = (await import('smol-toml')).parse(text) as {
    package?: { autotests?: boolean }
    features?: Record<string, string[]>
    lib?: CargoTarget
  } & Partial<Record<'test' | 'bin' | 'example', CargoTarget[]>>
  const features = new Set(['default'])
  for (const feature of features)
    for (const implied of document.features?.[feature] ?? []) features.add(implied.replace(/\/.*/, ''))
  const targets = [
    ...(document.lib ? [{ path: 'src/lib.rs', ...document.lib }] : []),
    ...(document.bin ?? []).map((target) => ({ path: `src/bin/${target.name}.rs`, ...target })),
    ...(document.example ?? []).map((target) => ({ path: `examples/${target.name}.rs`, test: false, ...target })),
    ...(document.test ?? []).flatMap((target) =>
      ['.rs', '/main.rs'].map((end) => ({ path: `tests/${target.name}${end}`, ...target })),
    ),
  ]
  return { autotests: document.package?.autotests !== false, features: [...features], targets }
}
