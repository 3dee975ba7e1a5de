import { useState } from "preact/hooks";
import type { ViewOf } from "../../../protocol/views.ts";
import { belowKey } from "../connection.ts";

/** Its address holds the key. So it grows in place, and is neither a link nor something to drag into a message. */
export function Picture({ session, blob, mediaType, label }: Omit<ViewOf<"image">, "type"> & { session?: string }) {
  const [large, setLarge] = useState(false);
  if (!session || !mediaType.startsWith("image/")) return <span class="badge">{label}</span>;
  const address = belowKey(`/blobs/${encodeURIComponent(session)}/${encodeURIComponent(blob)}`);
  return (
    <button type="button" class="picture" aria-pressed={large} onClick={() => setLarge(!large)}>
      <img src={address} alt={label} draggable={false} />
    </button>
  );
}
