import { useEffect } from "preact/hooks";
import type { ViewOf } from "../../../protocol/views.ts";
import { request } from "../connection.ts";
import { useLoad } from "../hooks.ts";

export function Picture({ session, blob, mediaType, label }: Omit<ViewOf<"image">, "type"> & { session?: string }) {
  const { value: address } = useLoad(async () => {
    if (!session || !mediaType.startsWith("image/")) return "";
    const response = await request(`/blobs/${encodeURIComponent(session)}/${encodeURIComponent(blob)}`);
    return response.ok ? URL.createObjectURL(await response.blob()) : "";
  }, [session, blob]);
  useEffect(() => () => URL.revokeObjectURL(address ?? ""), [address]);
  if (!address) return <span class="badge">{label}</span>;
  return (
    <a class="picture" href={address} target="_blank">
      <img src={address} alt={label} />
    </a>
  );
}
