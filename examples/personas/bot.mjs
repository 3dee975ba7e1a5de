// A bot with several personas. Each line is `PERSONA: message`, and each persona keeps a conversation of its own.
//   printf 'pirate: Hello\nbutler: Hello\n' | node examples/personas/bot.mjs
import { createInterface } from "node:readline";
import { createAgent, defineTool } from "snaffle";

const PERSONAS = {
  pirate: "You are a cheerful pirate. Answer in two sentences at most.",
  butler: "You are a dry, exact butler. Answer in two sentences at most.",
};

const roll = defineTool({
  name: "roll",
  description: "Rolls a die.",
  input: { type: "object", properties: { sides: { type: "integer", minimum: 2 } }, required: ["sides"] },
  run: ({ sides }) => String(1 + Math.floor(Math.random() * sides)),
});

const agents = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const [, name, message] = /^(\w+):\s*(.+)/.exec(line) ?? [];
  if (!Object.hasOwn(PERSONAS, name)) {
    console.log(`Start with one of: ${Object.keys(PERSONAS).join(", ")}`);
    continue;
  }
  // A bot that strangers talk to gets no files, no shell, and none of the folder's instructions.
  const options = {
    systemPrompt: PERSONAS[name],
    builtInTools: [],
    tools: [roll],
    settings: { bare: true, max_turns: 5 },
  };
  if (!agents.has(name)) agents.set(name, await createAgent(options));
  const { result, reason } = await agents.get(name).run(message);
  console.log(`${name}: ${reason ?? result}`);
}
await Promise.all([...agents.values()].map((agent) => agent.close()));
