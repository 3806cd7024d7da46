import "./jitless.js";
import "@fontsource-variable/inter/wght.css";
import "uplot/dist/uPlot.min.css";
import "./styles/index.css";
import { render } from "preact";
import { App } from "./app.js";
import { followLinks } from "./state/address.js";
import { applyTheme } from "./state/theme.js";

applyTheme();
followLinks();
render(<App />, document.body.appendChild(document.createElement("div")));
