import { createRoot } from "react-dom/client";
import { IS_PORTAL } from "./api/addresses.ts";
import { startSession } from "./api/session.ts";
import { App } from "./app.tsx";
import { PortalApp } from "./portal/portal-app.tsx";
import { followThemePreference } from "./shell/preferences.ts";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/content.css";
import "./styles/tables.css";
import "./styles/charts.css";
import "./styles/portal.css";

startSession();
followThemePreference();
createRoot(document.getElementById("root") as HTMLElement).render(IS_PORTAL ? <PortalApp /> : <App />);
