import { section } from "./fields.ts";

export const ChatSettings = section({});
