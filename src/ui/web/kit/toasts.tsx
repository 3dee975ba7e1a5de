import { signal } from "@preact/signals";
import { messageOf } from "../../../base/errors.ts";
import { Icon } from "./icons.tsx";

const SHOWN_MS = { info: 3000, error: 12_000 };
const toasts = signal<{ text: string; level: keyof typeof SHOWN_MS }[]>([]);
const drop = (gone: unknown) => (toasts.value = toasts.value.filter((each) => each !== gone));

export function toast(text: string, level: keyof typeof SHOWN_MS = "info"): void {
  const shown = { text, level };
  toasts.value = [...toasts.value.filter((each) => each.text !== text), shown];
  setTimeout(drop, SHOWN_MS[level], shown);
}

/** Shows a failure to the user, and says whether there was none. */
export async function act(work: () => unknown): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    toast(messageOf(error), "error");
    return false;
  }
}

export const Toasts = () => (
  <div class="toasts" role="status">
    {toasts.value.map((each) => (
      <div class={`notice row ${each.level}`} key={each}>
        <span class="grow">{each.text}</span>
        <button class="quiet icon" aria-label="Dismiss" onClick={() => drop(each)}>
          <Icon name="close" />
        </button>
      </div>
    ))}
  </div>
);
