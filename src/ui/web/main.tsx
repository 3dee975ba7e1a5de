import "./kit/base.css";
import { render } from "preact";
import { stayConnected } from "./connection.ts";
import { Shell } from "./shell.tsx";

void stayConnected();
render(<Shell />, document.body);
