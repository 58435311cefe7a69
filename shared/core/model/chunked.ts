export function chunked<T>(items: readonly T[], size: number): T[][] {
  const chunks: T[][] = [];
  for (let start = 0; start < items.length; start += size) chunks.push(items.slice(start, start + size));
  return chunks;
}

/** Splits items, in order, into lists within both limits. An item that is too large by itself gets a list of its own. */
export function chunkedByBytes<T>(
  items: readonly T[],
  bytesOf: (item: T) => number,
  maxBytes: number,
  maxLength = Number.POSITIVE_INFINITY,
): T[][] {
  const chunks: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    const last = chunks.at(-1);
    const fits = last && last.length < maxLength && bytes + size <= maxBytes;
    if (fits) last.push(item);
    else chunks.push([item]);
    bytes = fits ? bytes + size : size;
  }
  return chunks;
}
