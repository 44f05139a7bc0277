// The address after `#/`: a route, then the state of its filters, so that a view can be linked to and reloaded.

export function readAddress(): { route: string; query: URLSearchParams } {
  const [route = '', query = ''] = location.hash.replace(/^#\/?/, '').split('?')
  return { route, query: new URLSearchParams(query) }
}

/** Puts the filters in the address, if it is still that of `route`. It adds nothing to the browser's history. */
export function remember(route: string, query: URLSearchParams): void {
  if (readAddress().route !== route) return
  const text = new URLSearchParams([...query].filter(([, value]) => value)).toString()
  history.replaceState(null, '', `#/${route}${text && `?${text}`}`)
}
