const NEWLINE = 0x0a;

/** The lines of a stream. One over `mostBytes` is thrown away as it comes, and given as `undefined`. */
export async function* linesOf(
  stream: AsyncIterable<Buffer>,
  mostBytes = Infinity,
): AsyncGenerator<string | undefined> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      const fitted = size <= mostBytes;
      size += end - start;
      if (size <= mostBytes) pieces.push(chunk.subarray(start, end));
      else if (fitted) yield void (pieces = []);
      start = end + 1;
      if (newline < 0) continue;
      if (size <= mostBytes) yield Buffer.concat(pieces).toString();
      [pieces, size] = [[], 0];
    }
  }
  if (pieces.length > 0) yield Buffer.concat(pieces).toString();
}
