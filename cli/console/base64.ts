// The page and the server both check an edit with this, so it imports nothing.

/** Node's decoder skips whatever it cannot read, so a slip would silently change the bytes. */
export const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);

/** Names the first attribute whose binary value is not base64. */
export function whyNotBase64(attributes: unknown): string | undefined {
  const [name] =
    Object.entries(attributes ?? {}).find(
      ([, value]) => typeof value?.binaryValue === 'string' && !isBase64(value.binaryValue),
    ) ?? [];
  return name === undefined ? undefined : `The binaryValue of ${JSON.stringify(name)} is not base64`;
}
