/**
 * Loads part of the SDK and makes its client on first use, since most batches need DynamoDB alone.
 * `load` imports a file in `sdk/`: a bundler keeps all of a package that is imported dynamically, but only the
 * names that such a file exports.
 */
export function lazyClient<Sdk, Client>(
  load: () => Promise<Sdk>,
  create: (sdk: Sdk) => Client,
): () => Promise<{ sdk: Sdk; client: Client }> {
  let loaded: Promise<{ sdk: Sdk; client: Client }> | undefined;
  return () => {
    loaded ??= load().then((sdk) => ({ sdk, client: create(sdk) }));
    return loaded;
  };
}
