// Agents' faces. An avatar is a file that an agent may have written, so it is only ever shown through <img>.
import { useState } from "preact/hooks";
import type { AgentSummary } from "../../../protocol/groups/agents.ts";
import { call } from "../connection.ts";
import { useLoad } from "../hooks.ts";
import { Button, Dialog } from "../kit/controls.tsx";
import "./avatar.css";

const COLOURS = {
  amber: "#e0a458",
  clay: "#d9775f",
  moss: "#86ad6c",
  sky: "#6ba3d6",
  heather: "#a88bd0",
  slate: "#8d98a5",
};

/** `a` is the main colour, `b` a shade over it, `c` cream, `d` ink and `l` a line. `e` blinks, and `m` moves at work. */
const DESIGNS = {
  pony: `<path class="a m" d="M25 40Q18 14 27 8Q42 16 43 32Z"/><path class="a" d="M75 40Q82 14 73 8Q58 16 57 32Z"/><path class="a" d="M22 50Q22 22 50 22T78 50L72 84Q70 102 50 102T28 84Z"/><ellipse class="c" cx="50" cy="86" rx="23" ry="17"/><path class="d" opacity=".75" d="M38 25Q46 10 62 21Q63 38 47 46Q50 33 38 25Z"/><path class="l" d="M41 85v3m18-3v3"/>`,
  owl: `<path class="a" d="M16 16L38 26H62L84 16Q88 40 86 66Q84 102 50 102T14 66Q12 40 16 16Z"/><path class="b m" d="M14 62Q34 72 30 97Q15 86 14 62Z"/><path class="b" d="M86 62Q66 72 70 97Q85 86 86 62Z"/><circle class="c" cx="36" cy="56" r="16"/><circle class="c" cx="64" cy="56" r="16"/><path class="d" d="M45 68h10l-5 10z"/>`,
  fox: `<path class="a" d="M14 14L40 32H60L86 14L90 64Q76 86 50 100Q24 86 10 64Z"/><path class="b m" d="M20 26L33 35L19 44Z"/><path class="b" d="M80 26L67 35L81 44Z"/><path class="c" d="M10 64Q40 62 50 88Q60 62 90 64Q76 86 50 100Q24 86 10 64Z"/><ellipse class="d" cx="50" cy="90" rx="6" ry="4.5"/>`,
  sprout: `<g class="m"><path fill="#5f9a55" d="M50 34Q24 34 24 12Q50 10 50 34Q52 6 80 8Q78 34 50 34Z"/></g><path class="a" d="M50 30Q88 44 88 72Q88 102 50 102T12 72Q12 44 50 30Z"/><circle class="b" cx="26" cy="72" r="6"/><circle class="b" cx="74" cy="72" r="6"/><path class="l" d="M42 72q8 9 16 0"/>`,
  robot: `<g class="m"><rect class="a" x="48" y="14" width="4" height="18"/><circle class="a" cx="50" cy="13" r="7"/></g><rect class="a" x="4" y="52" width="92" height="22" rx="6"/><rect class="a" x="13" y="28" width="74" height="72" rx="20"/><rect class="c" x="22" y="41" width="56" height="32" rx="14"/><path class="l" d="M40 84v4m10-4v4m10-4v4"/>`,
  cat: `<path class="a m" d="M14 52L16 14L44 32Z"/><path class="a" d="M86 52L84 14L56 32Z"/><ellipse class="a" cx="50" cy="64" rx="41" ry="37"/><path class="b" d="M40 28h5l-2 13zm8-1h5l-2.5 16zm8 1h5l-3 13z"/><ellipse class="c" cx="50" cy="78" rx="19" ry="13"/><path class="d" d="M45 70h10l-5 6z"/><path class="l" d="M42 80q5 4 8-3q3 7 8 3"/>`,
};

const drawing = (body: string, colour: string) => `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 110">
<style>
svg { --avatar-color: ${colour} }
.a { fill: var(--avatar-color) } .b { fill: #0003 } .c { fill: #fbf1de } .d { fill: #2b2622 }
.l { fill: none; stroke: #2b2622; stroke-width: 3; stroke-linecap: round }
.e, .m { transform-box: fill-box; transform-origin: 50% 100% }
.e { animation: blink 6s infinite }
#working:target .e { animation: read 1.6s ease-in-out infinite }
#working:target .m { animation: sway 0.8s ease-in-out infinite alternate }
#still:target * { animation: none }
@keyframes blink { 94%, 100% { transform: none } 97% { transform: scaleY(0.1) } }
@keyframes read { 0%, 100% { transform: translate(-3px, 2px) } 70% { transform: translate(3px, 2px) } }
@keyframes sway { from { transform: rotate(-8deg) } to { transform: rotate(6deg) } }
@media (prefers-reduced-motion: reduce) { * { animation: none !important } }
</style>
<g id="still"><g id="working">${body}<g class="e d"><circle cx="36" cy="57" r="4.5"/><circle cx="64" cy="57" r="4.5"/></g></g></g>
</svg>
`;

/** One of ours, so that agents that are made in a row look different. */
export function nthAvatar(count: number): string {
  const [designs, colours] = [Object.values(DESIGNS), Object.values(COLOURS)];
  return drawing(
    designs[count % designs.length]!,
    colours[(count + Math.floor(count / designs.length)) % colours.length]!,
  );
}

const addressOf = (svg: string, mood: string) => `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}${mood}`;

export function Avatar({ agent: { id, name, hasAvatar, state }, still }: { agent: AgentSummary; still?: boolean }) {
  const { value: svg } = useLoad(
    async () => (hasAvatar ? call("agents.avatar", { agent: id }) : null),
    [id, hasAvatar],
    ["agents"],
  );
  if (svg)
    return <img class="avatar" alt="" src={addressOf(svg, state === "working" ? "#working" : still ? "#still" : "")} />;
  const initials = name.split(/[\s_-]+/, 2).map(([letter]) => letter);
  return (
    <span class="avatar initials" aria-hidden="true">
      {hasAvatar ? "" : initials}
    </span>
  );
}

export function AvatarPicker({ agent }: { agent: AgentSummary }) {
  const [open, setOpen] = useState(false);
  const [colour, setColour] = useState(COLOURS.amber);
  const save = (svg: string | null) => call("agents.saveAvatar", { agent: agent.id, svg }).then(() => setOpen(false));
  return (
    <>
      <Button kind="quiet" label="Choose an avatar" onClick={() => setOpen(true)}>
        <Avatar agent={agent} />
      </Button>
      {open && (
        <Dialog title="Choose an avatar" onClose={() => setOpen(false)}>
          <div class="row wrap">
            {Object.entries(COLOURS).map(([name, each]) => (
              <Button kind="quiet" label={name} pressed={each === colour} onClick={() => setColour(each)}>
                <span class="swatch" style={{ background: each }} />
              </Button>
            ))}
          </div>
          <div class="designs">
            {Object.entries(DESIGNS).map(([name, body]) => (
              <Button label={name} onClick={() => save(drawing(body, colour))}>
                <img class="avatar" alt="" src={addressOf(drawing(body, colour), "#still")} />
              </Button>
            ))}
          </div>
          {agent.hasAvatar && <Button onClick={() => save(null)}>Use its initials</Button>}
        </Dialog>
      )}
    </>
  );
}
