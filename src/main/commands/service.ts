import { defineSubcommand } from "../cli.ts";

export default defineSubcommand({ usage: {}, flags: {}, examples: [], async run() {} });
