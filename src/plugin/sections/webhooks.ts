import { section } from "./fields.ts";

export const WebhookSettings = section({});
