/**
 * Gives drawing code, which cannot wait, a module that loads on first use.
 * Until it has loaded, asking for it throws the promise. The frame is then dropped, and drawn again afterwards.
 */
export function lazy<Loaded>(load: () => Promise<Loaded>): () => Loaded {
  let loaded: Loaded | undefined;
  let loading: Promise<unknown> | undefined;
  return () => {
    if (loaded === undefined) throw (loading ??= load().then((value) => (loaded = value)));
    return loaded;
  };
}
