// The rules for avatar.svg. A page shows it only in an <img>, which runs and loads nothing. These keep it harmless anywhere else too.

const MOST_KB = 64;
const ELEMENTS = new Set(
  "svg g defs style title desc path rect circle ellipse line polyline polygon use symbol marker pattern mask clipPath linearGradient radialGradient stop filter".split(
    " ",
  ),
);
const isAllowed = (name: string) => ELEMENTS.has(name) || (/^fe[A-Z]\w+$/.test(name) && name !== "feImage");

const NEEDED: [RegExp, string][] = [
  [/^\s*<svg\s[^>]*viewBox\s*=\s*["']0 0 100 110["'][^]*<\/svg>\s*$/, 'be one <svg viewBox="0 0 100 110">'],
  [/--avatar-color\s*:/, "set its main colour in --avatar-color"],
  [/#working:target/, "have a #working:target rule"],
  [/#still:target/, "have a #still:target rule"],
  [/prefers-reduced-motion/, "stop moving under prefers-reduced-motion"],
];
const FORBIDDEN: [RegExp, string][] = [
  [/[\s"'/]on\w+\s*=/i, "on* attributes"],
  [/@import/i, "@import"],
  [/@font-face|font-family/i, "fonts"],
  [
    /href\s*=(?!\s*["']#)|url\((?!\s*["']?#)|(image-set|image|src)\(|xml:base/i,
    "a link to anything but a #id in the file",
  ],
  // These could spell any of the above in another way.
  [/\\|&#|<[!?]/, "escapes, entities or declarations"],
];

/** The first rule that it breaks, as a sentence. */
export function avatarProblem(text: string): string | undefined {
  if (Buffer.byteLength(text) > MOST_KB * 1024) return `avatar.svg may have at most ${MOST_KB} KB.`;
  // A comment or a CDATA mark may stand in the middle of a word.
  const svg = text.replace(/^\s*<\?xml\s[^>]*>|<!--[^<>]*-->|<!\[CDATA\[|\]\]>/g, "");
  const elements = [...svg.matchAll(/<([^\s/>!?][^\s/>]*)/g)].map(([, name]) => name!);
  const foreign = elements.find((name) => !isAllowed(name));
  const forbidden = foreign ? `<${foreign}>` : FORBIDDEN.find(([pattern]) => pattern.test(svg))?.[1];
  if (forbidden) return `avatar.svg may not use ${forbidden}.`;
  if (elements.filter((name) => name === "style").length !== 1) return "avatar.svg must have one <style> block.";
  const missing = NEEDED.find(([pattern]) => !pattern.test(svg));
  return missing && `avatar.svg must ${missing[1]}.`;
}
