// Where the page is. A place is a list of words after the `#`, such as ["s", ID, "review"].
import { signal } from "@preact/signals";
import { attempt } from "../../base/attempt.ts";

/** A sign-in link leaves what the page must keep in the address, from which it is taken at once. */
export const arrival = new URLSearchParams(location.hash.startsWith("#/") ? "" : location.hash.slice(1));
if (arrival.size > 0) history.replaceState(null, "", "/");

const here = () =>
  location.hash
    .split("/")
    .slice(1)
    .filter(Boolean)
    .map((word) => attempt(() => decodeURIComponent(word)) ?? word);

export const route = signal(here());
addEventListener("hashchange", () => (route.value = here()));

export const href = (...words: string[]): string => `#/${words.map(encodeURIComponent).join("/")}`;
export const go = (...words: string[]): void => location.assign(href(...words));
