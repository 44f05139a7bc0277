// The address after `#/`: a route, then the state of its filters, so that a view can be linked to and reloaded.

export function readAddress(): { route: string; query: URLSearchParams } {
  const [route = '', query = ''] = location.hash.replace(/^#\/?/, '').split('?')
  return { route, query: new URLSearchParams(query) }
}

/** An empty value removes the name. It adds nothing to the browser's history. */
export function remember(name: string, value: string): void {
  const { route, query } = readAddress()
  if (value) query.set(name, value)
  else query.delete(name)
  const text = query.toString()
  history.replaceState(null, '', `#/${route}${text && `?${text}`}`)
}
