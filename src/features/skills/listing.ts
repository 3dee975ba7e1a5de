// The index: all that the model knows of a skill until it loads one.
import { count, head } from "../../base/text.ts";
import type { Skill } from "./shelves.ts";

const MOST_CHARACTERS = 12_000;
const SHORTEST_DESCRIPTION = 30;

/** Long descriptions are shortened until all fit. When even the names do not, the nearest scopes keep their place. */
export function indexOf(skills: Skill[]): string | undefined {
  if (skills.length === 0) return undefined;
  let room = MOST_CHARACTERS;
  const listed = skills.slice(skills.findLastIndex(({ name }) => (room -= name.length + 5) < 0) + 1);
  // Short descriptions leave their share to the long ones.
  let limit = Infinity;
  const lengths = new Uint16Array(listed.map(({ description }) => description.length)).sort();
  for (let index = 0; index < lengths.length && limit === Infinity; room -= lengths[index++]!) {
    const share = Math.floor(room / (lengths.length - index));
    if (lengths[index]! > share) limit = share;
  }
  const lines = listed.map(({ name, description }) => {
    if (description.length <= limit) return `\n- ${name}: ${description}`;
    return limit < SHORTEST_DESCRIPTION ? `\n- ${name}` : `\n- ${name}: ${head(description, limit - 1)}…`;
  });
  const unlisted =
    listed.length < skills.length ? `, and leaves out ${count(skills.length - listed.length, "skill")}` : "";
  const cut =
    limit < Infinity ? `\nThis list is shortened${unlisted}. Give skill a word as its name to search them.` : "";
  return `Skills. Load one that fits the task before you start:${lines.join("")}${cut}`;
}
