/**
 * Text that the user must be able to judge, such as a command that awaits approval.
 * Characters that would drive the terminal, hide or reorder their neighbours are spelt out, where `inert` would drop them.
 */
export const exact = (text: string): string =>
  text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20
      ? `^${String.fromCharCode(code + 0x40)}`
      : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
