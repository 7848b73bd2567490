// The entry point of the thread that lays out one sketch.

import { parentPort, workerData } from "node:worker_threads";

import type { Sketch } from "./drawing";
import { layOut } from "./layout";

parentPort?.postMessage(layOut(workerData as Sketch));
