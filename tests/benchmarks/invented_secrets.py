"""Invented secrets, made at run time, and the settings in which people write them.

In a setting, `§` stands for a password and `¤` for a key or token of no known shape.
"""

import base64
import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
WORDS = ("harbor", "violet", "maple", "falcon", "summer", "walrus", "copper", "tundra")

TUNED = (
    "SMTP_PASSWORD_EU=§",
    "DB_PASSWORD=§\nDB_PORT=5432",
    "export GITHUB_TOKEN_CI=¤",
    'API_KEY_2="¤"',
    "database:\n  password: §\n  port: 5432",
    "- name: DB_PASSWORD\n  value: §",
    '- name: API_TOKEN\n  value: "¤"',
    '{"name": "CLIENT_SECRET", "value": "¤"}',
    '{"apiKey": "¤", "region": "eu"}',
    '{"auths": {"ghcr.io": {"auth": "¤"}}}',
    '[smtp]\npassword = "§"',
    "<password>§</password>",
    '<add key="ApiKey" value="¤" />',
    "CREATE USER 'app'@'%' IDENTIFIED BY '§';",
    "CREATE ROLE app LOGIN WITH PASSWORD '§';",
    "git clone https://¤@git.example.com/team/shop.git",
    "https://oauth2:¤@git.example.com/team/shop.git",
    "https://api.example.com/v1/maps?key=¤&zoom=3",
    "https://files.example.com/a.zip?sv=2024&sig=¤",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "mongodb+srv://app:§@cluster.example.net/shop",
    "curl -H 'X-Api-Key: ¤' https://api.example.com",
    "Cookie: theme=dark; sessionid=¤",
    "Authorization: Bearer ¤",
    "aws configure set aws_secret_access_key ¤",
    "gh secret set DEPLOY --body '¤'",
    "docker login -u ci -p '§' registry.example.com",
    "machine git.example.com login jo password §",
    "//registry.example.com/:_authToken=¤",
    "_auth=¤",
    "| Password | § |",
    "| User | Password |\n|---|---|\n| admin | `§` |",
    "**API key:** `¤`",
    "- **Password**: §",
    "The staging password is §.",
    "Log in with the password § and change it.",
    "Use the API key ¤ for staging.",
    "password = “§”",
    "token：「¤」",
    "数据库密码：§",
    "ENV NPM_TOKEN ¤",
    "define('DB_PASSWORD', '§');",
    'os.getenv("JWT_SECRET", "¤")',
    "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-§}",
)

# Run only once the rules stood. Their author wrote these first, so they are not a blind test.
HELD_OUT = (
    "REDIS_PASSWORD_STAGING='§'",
    "STRIPE_SECRET_OLD=¤",
    "MAILGUN_APIKEY=¤",
    "set -x SENTRY_AUTH_TOKEN ¤",
    '$env:AZURE_CLIENT_SECRET = "¤"',
    "spring.datasource.password=§",
    "    environment:\n      - MYSQL_ROOT_PASSWORD=§",
    "stringData:\n  admin-password: §",
    "env:\n  - name: SMTP_PASS\n    value: '§'",
    "- key: SESSION_SECRET\n  value: ¤",
    '{\n  "ParameterKey": "DBPassword",\n  "ParameterValue": "§"\n}',
    '{"credentials": {"secretAccessKey": "¤"}}',
    "{ clientSecret: '¤', scope: 'read' }",
    '[registries.work]\ntoken = "¤"',
    '<property name="hibernate.connection.password" value="§"/>',
    "<ClientSecret>¤</ClientSecret>",
    "<key>API_KEY</key>\n<string>¤</string>",
    "ALTER USER jo IDENTIFIED WITH caching_sha2_password BY '§';",
    "alter role app with encrypted password '§';",
    "CREATE LOGIN app WITH PASSWORD = N'§';",
    "pip install git+https://¤:x-oauth-basic@git.example.com/a/b",
    "SENTRY_DSN=https://¤@o1.ingest.example.io/42",
    "wss://feed.example.com/live?access_token=¤",
    "https://hooks.example.com/run?code=¤",
    "jdbc:postgresql://db/shop?user=app&password=§",
    "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=¤;",
    "host=db user=app password=§ sslmode=require",
    "amqps://worker:§@mq.example.com:5671/shop",
    'curl --header "PRIVATE-TOKEN: ¤" https://git.example.com/api',
    "Ocp-Apim-Subscription-Key: ¤",
    "Set-Cookie: connect.sid=¤; HttpOnly",
    "curl -b 'session=¤' https://shop.example.com",
    "Authorization: ApiKey ¤",
    "kubectl create secret generic db --from-literal=password='§'",
    "npm config set //registry.example.com/:_authToken ¤",
    "az login --service-principal -u app -p '§' --tenant shop",
    "helm registry login example.com --username ci --password '§'",
    "echo '§' | docker login -u ci --password-stdin",
    "vault login ¤",
    "heroku config:set SECRET_KEY_BASE=¤",
    "keytool -list -keystore a.jks -storepass §",
    "machine api.example.com\n  login jo\n  password §",
    "db.example.com:5432:shop:app:§",
    "requirepass §",
    "| `WEBHOOK_SECRET` | `¤` | Signs the calls |",
    "| Service | Login | API token |\n| --- | --- | --- |\n| CI | bot | ¤ |",
    "*Admin password:* §",
    "Password (staging): §",
    "The API key for the weather service is ¤.",
    "I changed the root password to § yesterday.",
    "Test login: jo@example.com / §",
    "here's my token ¤ can you try again",
    "The password is ‘§’.",
    "secret: «¤»",
    "パスワード：§",
    "Passwort: §",
    "client = Client(api_key='¤')",
    'headers.set("X-Auth-Token", "¤")',
    "requests.get(url, auth=('jo', '§'))",
    'variable "db_password" {\n  default = "§"\n}',
)


def chars(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(alphabet, k=length))


def passwords(rng: random.Random) -> list[str]:
    """Return one of each sort: a person's two, and a password manager's two."""
    one, other = rng.sample(WORDS, 2)
    return [
        f"{one}{rng.randrange(10, 9999)}",
        f"{one.title()}-{other}{rng.randrange(1, 99)}!",
        chars(rng, ALNUM, 16),
        chars(rng, ALNUM, 5) + rng.choice("!^*+~") + chars(rng, ALNUM + "!^*+~_-", 14),
    ]


def keys(rng: random.Random) -> list[str]:
    return [
        chars(rng, HEX, 32),
        chars(rng, ALNUM, 40),
        base64.urlsafe_b64encode(rng.randbytes(32)).decode().rstrip("="),
        "-".join(chars(rng, HEX, length) for length in (8, 4, 4, 4, 12)),
    ]


def filled(settings, seed=0):
    """Yield each setting with each sort of secret, as the setting, the text and the secret."""
    rng = random.Random(seed)
    for setting in settings:
        for secret in passwords(rng) if "§" in setting else keys(rng):
            yield setting, setting.replace("§", secret).replace("¤", secret), secret
