import "./jitless.js";
import "@fontsource-variable/inter/wght.css";
import "uplot/dist/uPlot.min.css";
import "./styles/index.css";
import { render } from "preact";
import { App } from "./app.js";
import { applyTheme } from "./state/theme.js";

applyTheme();
render(<App />, document.body.appendChild(document.createElement("div")));
