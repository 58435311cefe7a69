// Local storage is private to one port, and lets a link open in a new tab. The token is useless once the server stops.
export const token = (): string => localStorage.getItem('token') ?? '';

/** Moves the token out of the address, so that what is there can be shared. Returns whether there was one. */
export function takeToken(): boolean {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return false;
  localStorage.setItem('token', given);
  history.replaceState(null, '', location.pathname + location.search);
  return true;
}
