import "./kit/base.css";
import { render } from "preact";
import { stayConnected } from "./connection.ts";
import { watchInbox } from "./home/inbox.tsx";
import { Shell } from "./shell.tsx";

void stayConnected();
watchInbox();
render(<Shell />, document.body);
