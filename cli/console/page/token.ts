// Local storage is private to one port, and lets a link open in a new tab. The token is useless once the server stops.
export const token = (): string => localStorage.getItem('token') ?? '';

/**
 * Moves the token out of the address, so that what is there can be shared. All tabs use the stored one, so a link from
 * an earlier launch must not replace it.
 */
export async function takeToken(isAccepted: (token: string) => Promise<boolean>): Promise<void> {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return;
  history.replaceState(null, '', location.pathname + location.search);
  if (!token() || (await isAccepted(given))) localStorage.setItem('token', given);
}
