import "./jitless.js";
import "@fontsource-variable/inter/wght.css";
import "uplot/dist/uPlot.min.css";
import "./styles/index.css";
import { render } from "preact";
import { App } from "./app.js";
import { BASE } from "./state/address.js";
import { applyTheme } from "./state/theme.js";

// Opened at the server's own port, and not through its proxy, the address lacks the proxy's path.
if (!`${location.pathname}/`.startsWith(`${BASE}/`)) {
  history.replaceState(null, "", BASE + location.pathname + location.search + location.hash);
}
applyTheme();
render(<App />, document.body.appendChild(document.createElement("div")));
