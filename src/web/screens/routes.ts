import type { VNode } from "preact";
import type { SectionName } from "../components/shell.js";
import { CalibrateScreen } from "./calibrate/calibrate-screen.js";
import { ChooserScreen } from "./calibrate/chooser-screen.js";
import { DiscoverScreen } from "./discover/discover-screen.js";
import { LabelsScreen } from "./labels/labels-screen.js";
import { ListScreen } from "./list/list-screen.js";
import { ReleasesScreen } from "./releases/releases-screen.js";
import { SessionScreen } from "./session/session-screen.js";
import { SessionsScreen } from "./sessions/sessions-screen.js";
import { SignalScreen } from "./signal/signal-screen.js";
import { StatusScreen } from "./status/status-screen.js";
import { EditScreen } from "./write/edit-screen.js";
import { NewScreen } from "./write/new-screen.js";

/** `id` is the `:id` of its path, if that has one. */
export type Screen = (props: { id: string }) => VNode;

export const ROUTES: [path: string, section: SectionName, screen: Screen][] = [
  ["/", "Signals", ListScreen],
  ["/signals", "Signals", ListScreen],
  ["/signals/:id", "Signals", SignalScreen],
  ["/signals/:id/labels", "Signals", LabelsScreen],
  ["/signals/:id/edit", "Signals", EditScreen],
  ["/new", "Signals", NewScreen],
  ["/sessions", "Sessions", SessionsScreen],
  ["/sessions/:id", "Sessions", SessionScreen],
  ["/signals/:id/calibrate", "Calibrate", CalibrateScreen],
  ["/calibrate", "Calibrate", ChooserScreen],
  ["/releases", "Releases", ReleasesScreen],
  ["/discover", "Discover", DiscoverScreen],
  ["/status", "Status", StatusScreen],
];
