import { createServices } from "../../shared/runtime/services.ts";
import { createHandler } from "./handler.ts";

export const handler = createHandler(createServices(process.env));
