/** Draws queue.html. Lists are drawn a page at a time, and a row's body when it is opened. */
import "./page.css";
import { render } from "preact";
import { App } from "./app.js";

render(<App />, document.body.appendChild(document.createElement("div")));
