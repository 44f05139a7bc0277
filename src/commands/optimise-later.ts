/**
 * Node 20 spends up to a third of a large job's processor time optimising functions that are nearly done with. Later
 * versions have no such flag, and a small project would not repay loading the module.
 */
export function optimiseLater(): void {
  if (process.versions.node.startsWith('20.'))
    process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=2000000')
}
