import type { TSchema } from "typebox";
import type { Tool } from "../../plugin/tool.ts";

type Optional<Shape, Keys extends keyof Shape> = Omit<Shape, Keys> & Partial<Pick<Shape, Keys>>;

/** Infers the arguments' type from a JSON Schema. A tool that declares no effects runs unasked, and one at a time. */
export const defineTool = <const Input extends TSchema>(tool: Optional<Tool<Input>, "effects">): Tool<Input> => ({
  effects: () => [],
  ...tool,
});
