"""Facts about common packages and tools: their rivals, lock files and other spellings."""

import re


def _families(*lines: str) -> dict[str, frozenset[str]]:
    families = [frozenset(line.split()) for line in lines]
    return {name: family for family in families for name in family}


# Each table maps a name to its whole family.
# Libraries that do the same job, so that a project which has one rarely has another.
RIVAL_LIBRARIES = _families(
    "redux zustand mobx jotai recoil valtio",
    "vuex pinia",
    "jest vitest mocha ava jasmine",
    "cypress playwright puppeteer",
    "webpack vite parcel",
    "moment dayjs date-fns luxon",
    "express fastify koa hono hapi",
    "prisma drizzle typeorm sequelize knex",
    "react vue svelte angular",
    "zod yup joi valibot",
    "axios ky superagent",
    "formik react-hook-form",
    "styled-components tailwindcss",
    "winston pino bunyan",
    "django flask fastapi",
    "requests httpx aiohttp",
    "sqlalchemy peewee",
    "celery rq dramatiq huey",
    "pandas polars",
    "flake8 ruff pylint",
    "pydantic marshmallow",
    "actix-web axum rocket warp",
    "diesel sqlx sea-orm",
    "gin echo fiber chi",
    "logrus zap zerolog",
    "sidekiq resque delayed-job",
    "rspec minitest",
)
# Choices that exclude each other even where a sentence does not say what they are for.
EXCLUSIVE = _families("npm pnpm yarn bun", "poetry uv pipenv pdm", "tabs spaces")
# All choices between which two entries can contradict each other.
RIVALS = (
    RIVAL_LIBRARIES
    | EXCLUSIVE
    | _families(
        "postgres mysql mariadb sqlite mongodb dynamodb redis memcached",
        "kafka rabbitmq sqs nats",
        "aws gcp azure heroku vercel netlify",
        "rest graphql grpc",
        "camelcase snake-case kebab-case pascalcase",
        "squash rebase",
        "single double",
        "pytest unittest",
        "monday tuesday wednesday thursday friday saturday sunday",
    )
)
LOCK_FILES = {
    "npm": ("package-lock.json",),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "poetry": ("poetry.lock",),
    "uv": ("uv.lock",),
    "pipenv": ("Pipfile.lock",),
    "pdm": ("pdm.lock",),
}
# A package of this name is only a client: its version, and its absence, say little of the service.
SERVICES = re.compile(
    r"redis|postgres|pg|mysql|mariadb|sqlite3?|mongo(?:db)?|elasticsearch|opensearch|kafka|nats"
    r"|memcached|rabbitmq|stripe|twilio|sentry|openai|anthropic|docker|kubernetes|firebase|supabase"
    r"|graphql|grpc|neo4j|clickhouse|datadog|slack|github|vault|consul|minio|auth0|vercel|aws|azure"
)
# A package that is named after a standard, whose version is what "UUID v4" or "YAML 1.2" gives.
STANDARDS = re.compile(r"uuid|ya?ml|toml|http|oauth2?|openapi|swagger|jsonschema|semver|tls|mqtt")
# Packages named by an everyday word, which counts as the package only where it can be nothing else.
ORDINARY_WORDS = re.compile(
    r"requests?|moment|express|next|click|black|rich|arrow|mock|debug|path|node|go|rocket|warp|echo"
    r"|fiber|chi|gin|zap|parcel|recoil|react|got|sharp|motion|six|time|log|url"
    r"|build|coverage|schedule|retry|config|cors|uuid|jwt|json|yaml|csv|http|cache|queue|util|events"
    r"|errors?|failure|colou?rs?|open|history|cookies?|sessions?|forms?|table|image|markdown|cron"
    r"|compression|validator|migrate|notify|tracing|testing|watch|serve|send|destroy|once|ignore"
    r"|bytes|base64|regex|async|futures?|packaging|cryptography|responses|databases|transitions"
    r"|datasets|limits|invoke|safety|wheel|distance|money|listen|spring|whenever|audited|bullet"
    r"|chart|three|video|highlight|reveal|decimal|big|fuse|intro|agenda|passport|helmet|marked"
)
ALIASES = {
    "nextjs": "next",
    "nodejs": "node",
    "reactjs": "react",
    "vuejs": "vue",
    "golang": "go",
    "tailwind": "tailwindcss",
    "tailwind-css": "tailwindcss",
    "postgresql": "postgres",
    "mongo": "mongodb",
    "drizzle-orm": "drizzle",
    "react-router-dom": "react-router",
    "@reduxjs/toolkit": "redux",
    "redux-toolkit": "redux",
    "@nestjs/core": "nestjs",
    "@mui/material": "mui",
    "spring-boot-starter-parent": "spring-boot",
}


def canonical_name(name: str) -> str:
    """Spell a package's name one way for manifests and prose: `Next.js` becomes `next`."""
    name = name.lower()
    if "/" in name and name not in ALIASES:
        scope, _, last = re.sub(r"/v\d+$", "", name).rpartition("/")
        if not scope.startswith("@"):
            name = last
        elif last in ("core", "client", "test"):
            name = scope[1:]
        elif scope == "@tanstack" and last != "react-router":  # which is another package
            name = last
    name = name.removesuffix(".js").replace("_", "-")
    return ALIASES.get(name, name)
