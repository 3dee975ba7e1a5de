import type { Plugin } from "../../plugin/plugin.ts";

export const usage: Plugin = {
  name: "usage",
  setup(api) {
    for (const name of ["usage", "cost"])
      api.command({
        name,
        description: "Show this session's tokens, cost and cache hits",
        async run() {
          const [{ tally }, { reportOn, reportViews }] = await Promise.all([
            import("./tally.ts"),
            import("./report.ts"),
          ]);
          const rows = tally(api.session.events(), true);
          return rows.length === 0
            ? "Nothing has been spent yet."
            : reportViews(
                reportOn(rows, ({ model }) => model),
                "MODEL",
              );
        },
      });
  },
};
