import { LRUCache } from "lru-cache";
import { z } from "zod";
import { clientOptionsOf } from "../runtime/openai-client.js";
import { createPacer } from "../runtime/pacing.js";
import { sha256 } from "../schemas/case-id.js";
import type { EmbeddingSettings } from "../schemas/config/discovery.js";
import { messageOf } from "../schemas/errors.js";
import { durationMs } from "../schemas/time.js";
import { chunksOf } from "../signal-store/store.js";

export interface Embedder {
  model: string;
  /** One vector for each text. The message of a failure says what to do. */
  embed(texts: string[]): Promise<Float32Array[]>;
}

interface Source {
  model: string;
  textsPerCall: number;
  embed(texts: string[]): Promise<number[][]>;
}

const Embeddings = z.object({ data: z.array(z.object({ index: z.number(), embedding: z.array(z.number()).min(1) })) });

function endpointSource(baseUrl: string, settings: EmbeddingSettings): Source {
  const { apiKey, model = "text-embedding-3-small", timeout } = settings;
  return {
    model,
    textsPerCall: 32,
    async embed(input) {
      const { OpenAI } = await import("openai");
      const client = new OpenAI(clientOptionsOf({ baseUrl, apiKey }));
      const failure = (cause: string): Error =>
        new Error(`The embeddings endpoint at ${new URL(baseUrl).host} failed (${cause}). Check discovery.embeddings.`);
      const signal = AbortSignal.timeout(durationMs(timeout));
      // The client's default, base64, is something that many compatible servers ignore.
      const reply = await client.embeddings
        .create({ model, input, encoding_format: "float" }, { signal })
        .catch((error) => {
          throw failure(signal.aborted ? `no answer in ${timeout}` : messageOf(error).slice(0, 300));
        });
      const data = Embeddings.safeParse(reply).data?.data;
      if (data?.length !== input.length) throw failure("its reply does not hold one vector for each text");
      return data.sort((a, b) => a.index - b.index).map((item) => item.embedding);
    },
  };
}

/** In a variable, so that the compiler does not look for a package that only some users install. */
const LOCAL_PACKAGE = "@huggingface/transformers";

type Extractor = (texts: string[], options: { pooling: "mean" }) => Promise<{ tolist(): number[][] }>;

async function loadLocalModel(model: string): Promise<Extractor> {
  const { pipeline } = await import(LOCAL_PACKAGE).catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      error.code === "ERR_MODULE_NOT_FOUND"
        ? `Grouping by meaning needs a model. Set discovery.embeddings.baseUrl in signals.yaml, or run ` +
            `\`npm install --ignore-scripts ${LOCAL_PACKAGE}@4\` beside llm-signals and restart the server.`
        : `${LOCAL_PACKAGE} is installed but does not load: ${messageOf(error).split("\n")[0]}`,
    );
  });
  return pipeline("feature-extraction", model, { dtype: "q8" }).catch((error: unknown) => {
    throw new Error(
      `The model ${model} could not be loaded (${messageOf(error)}). It is fetched from Hugging Face on first use; ` +
        "without internet, set discovery.embeddings.model to the absolute path of a copy.",
    );
  });
}

function localSource({ model = "Xenova/all-MiniLM-L6-v2" }: EmbeddingSettings): Source {
  let extractor: Extractor | undefined;
  return {
    model,
    // The model runs on this thread, and a quantised one gives a text a slightly different vector in each batch.
    textsPerCall: 1,
    async embed(texts) {
      extractor ??= await loadLocalModel(model);
      return (await extractor(texts, { pooling: "mean" })).tolist();
    },
  };
}

const CACHED_VECTORS = 5000;

/** Remembers recent vectors, so that a second look costs no time or money. */
export function createEmbedder(settings: EmbeddingSettings): Embedder {
  const source = settings.baseUrl ? endpointSource(settings.baseUrl, settings) : localSource(settings);
  const cache = new LRUCache<string, Float32Array>({ max: CACHED_VECTORS });
  return {
    model: source.model,
    async embed(texts) {
      const pace = createPacer();
      const vectors = new Map(texts.map((text) => [text, cache.get(sha256(text))]));
      const missing = [...vectors.keys()].filter((text) => !vectors.get(text));
      for (const chunk of chunksOf(missing, source.textsPerCall)) {
        const embedded = await source.embed(chunk);
        for (const [index, text] of chunk.entries()) {
          vectors.set(text, Float32Array.from(embedded[index] ?? []));
          cache.set(sha256(text), vectors.get(text));
        }
        await pace();
      }
      return texts.flatMap((text) => vectors.get(text) ?? []);
    },
  };
}
