// The little that we use of node-llama-cpp, which is not a dependency.

export type Piece =
  | string
  | { type: "segment"; segmentType: "thought"; text: string; ended: true }
  | { type: "functionCall"; name: string; params: unknown; result: string; startsNewChunk: boolean };
export type Item = { type: "system" | "user"; text: string } | { type: "model"; response: Piece[] };
export type Functions = Record<string, { description: string; params: object }>;

export interface Wrapper {
  generateContextState(state: { chatHistory: Item[]; availableFunctions?: Functions; documentFunctionParams: true }): {
    contextText: { tokenize(tokenizer: unknown): number[] };
  };
}

export interface Sequence {
  nextTokenIndex: number;
  needsCheckpoints: boolean;
  adaptStateToTokens(tokens: number[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
  takeCheckpoint(): Promise<void>;
  tokenMeter: { usedOutputTokens: number };
}

export interface Weights {
  tokenizer: unknown;
  trainContextSize: number;
  fileInfo: { metadata: { tokenizer: { chat_template?: string } } };
  createContext(options: object): Promise<{ contextSize: number; getSequence(): Sequence }>;
}

export interface Generated {
  functionCalls?: { functionName: string; params: unknown }[];
  metadata: { stopReason: string };
}

interface Llama {
  gpu: string | false;
  maxThreads: number;
  cpuMathCores: number;
  loadModel(options: object): Promise<Weights>;
}

export interface Library {
  getLlama(options: object): Promise<Llama>;
  resolveChatWrapper(weights: Weights, options: object): Wrapper;
  LlamaChat: new (options: { contextSequence: Sequence; chatWrapper: Wrapper }) => {
    generateResponse(history: Item[], options: object): Promise<Generated>;
  };
}
