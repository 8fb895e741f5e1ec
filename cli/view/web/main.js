// The viewer's entry in the single file.
import { startViewer } from "../page/app.js";
import { workerTransport } from "./transport.js";

startViewer(workerTransport(), false);
