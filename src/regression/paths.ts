/** Where files go unless the user says otherwise. The command line loads this at every start. */
export const EVIDENCE_FOLDER = ".artifacts/evidence";
export const REPLAY_REPORT = ".artifacts/replay.json";
export const QUEUE_FILE = "queue.json";
export const DISPOSITIONS_FILE = "dispositions.json";
export const QUARANTINE_FILE = "quarantine.json";

export const datasetFileOf = (signalId: string): string => `datasets/${signalId}.jsonl`;
