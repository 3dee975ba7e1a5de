// Nim: take one to three stones in turn, and whoever takes the last one wins. The plugin keeps the rules, so the model cannot cheat.
const START = 10;

export default {
  setup(api) {
    const game = api.state(
      () => ({ stones: START, toMove: "player" }),
      (state, taken) =>
        Object.assign(state, { stones: state.stones - taken, toMove: state.toMove === "player" ? "agent" : "player" }),
    );
    const most = () => Math.min(3, game.current.stones);
    const faultIn = (who, stones) =>
      game.current.toMove !== who
        ? "It is not your move."
        : stones >= 1 && stones <= most()
          ? undefined
          : `Take 1 to ${most()} stones.`;

    api.context({
      name: "role",
      text: () => "You play Nim. Make one move with `take`, then say how many stones are left.",
    });
    api.on("hideTool", ({ name }) => name !== "take");
    api.tool({
      name: "take",
      description: "Takes stones from the heap.",
      input: { type: "object", properties: { stones: { type: "integer" } }, required: ["stones"] },
      effects: () => [],
      run({ stones }) {
        game.record(stones);
        return game.current.stones === 0 ? "You win." : `${game.current.stones} left.`;
      },
    });

    api.on("authorize", ({ args }) => {
      const reason = faultIn("agent", args.stones);
      return reason && { decision: "deny", reason };
    });
    api.on("onInput", (input) => {
      const stones = Number.parseInt(input.text);
      const fault = faultIn("player", stones);
      if (!fault) game.record(stones);
      input.text = fault
        ? `Tell the player: ${fault}`
        : `The player takes ${stones}. ${game.current.stones || "They win: none"} left.`;
    });
  },
};
