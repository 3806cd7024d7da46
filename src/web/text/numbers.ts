/** Wording that only the screens use. The rest is shared with pages and the command line, so that figures agree. */
import type { Rate } from "../../schemas/api/measures.js";
import { count, percent } from "../../text/figures.js";

export { count, counted, dollars, judgeCost, percent, share } from "../../text/figures.js";

const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const compact = (value: number): string => short.format(value);
export const outOf = (part: number, total: number): string => `${count(part)} of ${count(total)}`;
export const range = ({ low, high }: Rate): string => `${percent(low).replace("%", "")}–${percent(high)}`;
export const multiple = (ratio: number): string => `${count(Number(ratio.toFixed(ratio < 10 ? 1 : 0)))}×`;
