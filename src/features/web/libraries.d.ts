// What we use of two libraries whose own types need the browser's globals.
declare module "@mixmark-io/domino" {
  export interface Element {
    nodeName: string;
    textContent: string;
    className: string;
    parentNode: Element;
    children: ArrayLike<Element>;
    previousElementSibling: Element | null;
    getAttribute(name: string): string | null;
    querySelector(selector: string): Element | undefined;
    querySelectorAll(selector: string): ArrayLike<Element>;
    replaceWith(text: string): void;
    remove(): void;
  }
  export function createDocument(html: string, force: true): Element & { title: string; body: Element };
}

declare module "turndown" {
  import type { Element } from "@mixmark-io/domino";

  export default class Turndown {
    constructor(options: object);
    escape(text: string): string;
    addRule(name: string, rule: { filter: string[]; replacement(content: string, node: Element): string }): void;
    turndown(root: Element): string;
  }
}
