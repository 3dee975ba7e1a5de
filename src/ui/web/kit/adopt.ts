/** The build turns each imported style sheet into a call of this. @public */
export function adopt(css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets.push(sheet);
}

/** A `<style>` element counts only with this as its `nonce`. */
export const styleNonce = (): string => document.querySelector<HTMLMetaElement>("[name=style-nonce]")!.content;
