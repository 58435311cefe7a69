export function chunked<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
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
