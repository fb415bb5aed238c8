import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // Only the browser knows the public path: a stage, a base path or a proxy may come before `/dashboard`.
  base: "./",
  // A browser doesn't say how new its time zones' rules are, so the shared code takes those that Duecall ships.
  define: { "process.versions.tz": "undefined" },
  build: {
    // Relative to `/v1/dashboard`, with no trailing slash, a plain `assets/` would lead out of the dashboard.
    assetsDir: "dashboard/assets",
    // The Content-Security-Policy allows no `data:` URL.
    assetsInlineLimit: 0,
    modulePreload: false,
  },
});
