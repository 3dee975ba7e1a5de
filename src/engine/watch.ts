// A reply that is stopped while it is being written, and kept as far as it got.
import type { Model, Reply } from "../plugin/model.ts";
import type { Watcher } from "../plugin/plugin.ts";
import { NO_USAGE, textPart } from "../protocol/parts.ts";

/** The same model, with `watcher` reading each reply until a call begins. */
export const watched = (model: Model, watcher: Watcher): Model => ({
  ...model,
  async respond(request): Promise<Reply> {
    const stopper = new AbortController();
    const written = { text: "", thinking: "" };
    let kept = "";
    let pieces = 0;
    let calling = false;
    try {
      return await model.respond({
        ...request,
        signal: AbortSignal.any([request.signal, stopper.signal]),
        onDelta(delta) {
          if (stopper.signal.aborted) return;
          request.onDelta(delta);
          calling ||= delta.type === "call";
          if (calling || (delta.type !== "text" && delta.type !== "thinking")) return;
          pieces++;
          const worthKeeping = watcher((written[delta.type] += delta.text));
          if (worthKeeping === undefined) return;
          kept = delta.type === "text" ? worthKeeping : written.text;
          stopper.abort();
        },
      });
    } catch (error) {
      if (request.signal.aborted || !stopper.signal.aborted) throw error;
      // Servers count tokens only at a reply's end. Local ones send them one at a time.
      const usage = { ...NO_USAGE, output: pieces };
      const cost = model.facts.price?.output === 0 ? 0 : null;
      return { parts: kept ? [textPart(kept)] : [], stop: "stopped", usage, cost };
    }
  },
});
