/**
 * Nearly all that a built-in trace keeps for a moment, it keeps to its end. Node 20 would mark the whole heap again and
 * again to free nothing, and touch 32 MiB of fresh pages for a larger nursery. Peak memory is the same without either.
 */
export function collectLater(): void {
  if (process.versions.node.startsWith('20.'))
    process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=600 --semi-space-growth-factor=1')
}
