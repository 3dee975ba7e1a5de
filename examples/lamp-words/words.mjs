import { readFileSync } from "node:fs";
import { resolve } from "node:path";

const { file } = JSON.parse(process.env.LAMP_ARGS);
const text = readFileSync(resolve(process.env.LAMP_WORKSPACE, file), "utf8");
console.log(`${text.match(/\S+/g)?.length ?? 0} words`);
