import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.model.secrets import mask
from tests.benchmarks import invented_secrets


def made_up(length):
    return ("q7Rw2Zk9Lm4Vt8Xb3Nc6" * 10)[:length]


# Built at run time, so that no scanner takes this file for a leak.
TOKENS = [
    ("GitHub token", "ghp_" + made_up(36)),
    ("GitHub token", "ghs_" + "a" * 36),
    ("GitHub token", "github_pat_" + made_up(22) + "_" + made_up(59)),
    ("GitLab token", "glpat-" + made_up(20)),
    ("AWS key", "AKIA" + made_up(16).upper()),
    ("Anthropic key", "sk-ant-api03-" + made_up(90)),
    ("OpenAI key", "sk-" + made_up(48)),
    ("OpenAI key", "sk-proj-" + made_up(9) + "-" + made_up(90)),
    ("OpenRouter key", "sk-or-v1-" + made_up(64)),
    ("Groq key", "gsk_" + made_up(52)),
    ("xAI key", "xai-" + made_up(80)),
    ("Hugging Face token", "hf_" + made_up(34)),
    ("Google key", "AIza" + made_up(35)),
    ("Google token", "ya29." + made_up(70)),
    ("Slack token", "xoxb-" + "1234567890-" * 2 + made_up(24)),
    ("Slack webhook", "hooks.slack.com/services/" + "T0123ABCD/B0123ABCD/" + made_up(24)),
    ("Discord webhook", "/api/webhooks/" + "1" * 18 + "/" + made_up(68)),
    ("Telegram token", "123456789:AA" + made_up(33)),
    ("Stripe key", "sk_live_" + made_up(24)),
    ("Stripe key", "whsec_" + made_up(32)),
    ("SendGrid key", "SG." + made_up(22) + "." + made_up(43)),
    ("Shopify token", "shpat_" + "0a" * 16),
    ("npm token", "npm_" + made_up(36)),
    ("PyPI token", "pypi-AgEIcHlwaS5vcmc" + made_up(60)),
    ("Docker token", "dckr_pat_" + made_up(27)),
    ("DigitalOcean token", "dop_v1_" + "0a" * 32),
    ("Vault token", "hvs." + made_up(90)),
    ("Linear key", "lin_api_" + made_up(40)),
    ("age key", "AGE-SECRET-KEY-1" + made_up(58).upper()),
    ("Atlassian token", "ATATT3" + made_up(180)),
    ("Azure secret", "abc8Q~" + made_up(34)),
    ("Databricks token", "dapi" + "0a" * 16),
    ("Doppler token", "dp.pt." + made_up(43)),
    ("Terraform token", made_up(14) + ".atlasv1." + made_up(67)),
    ("JWT", f"eyJ{made_up(17)}.eyJ{made_up(30)}.{made_up(43)}"),
]
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
BODY = f"{made_up(64)}\n{made_up(64)}"


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_masked_wherever_it_stands(kind, token):
    for frame in ("{}", "use {} here", "令牌是{}。", '"{}",', "GH_TOKEN={}\n", "({})"):
        masked = mask(frame.format(token))
        assert (masked.text, masked.kinds) == (frame.format(f"[masked {kind}]"), (kind,))


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("postgres://app:{}@db.internal:5432/shop", "s3cr3t", "password"),
        ("redis://:{}@localhost", "swordfish", "password"),
        ("https://jo@example.com:{}@host/x", "p@ss:w0rd", "password"),
        ("DB_PASSWORD={}", "swordfish", "password"),
        ("export DB_PASS={}\nexport A=1", "$uper5afe!", "password"),
        ("DB_PASSWORD={}\r\nDEBUG=1", "a8f,k2j;x9", "password"),
        ("password: {}", "P@ss(word)1", "password"),
        ("password: {}", "12345678", "password"),
        ("pwd={}", "hunter2example", "password"),
        ('export API_TOKEN="{}"', "abcdefghijklmnopqrstuvwx", "secret"),
        ('password = "{}"', "hunter2", "password"),
        ("password = {}", "hunter2", "password"),
        ("password={}", "pässw0rd", "password"),
        ("password: {}\nuser: app", "swordfish", "password"),
        ("passphrase: '{}'", "correct horse battery staple", "password"),
        ('{{"db_password": "{}", "port": 1}}', "Tr0ub4dor&3", "password"),
        (r"{{\"password\":\"{}\"}}", "hunter2", "password"),
        ('password: str = "{}"', "letmein", "password"),
        ('env["PASSWORD"] = "{}"', "letmein", "password"),
        ("Server=db;Uid=sa;Pwd={};Encrypt=yes", "letmein", "password"),
        ("**Password:** `{}`", "hunter2", "password"),
        ("The staging password is {}.", "hunter2", "password"),
        ("Run `psql --db-password {}` once.", "hunter2", "password"),
        ("mysql --password {} shop", "hunter2", "password"),
        ("数据库 password：{}，请保密", "hunter2", "password"),
        ("https://api.example.com/v1?api_key={}&page=2", made_up(24), "secret"),
        ("aws_secret_access_key = {}", made_up(18) + "/+" + made_up(20), "secret"),
        ('SECRET_KEY = "{}"', "django-insecure-k#2(x!9@f$q^7z&m", "secret"),
        ('client_secret: "{}"', "my-very-long-phrase", "secret"),
        ("X-Api-Key: {}", "0f8fad5b-d9cb-469f-a165-70867728950e", "secret"),
        ('token = "{}"', made_up(200) * 3, "secret"),
        ("SMTP_PASSWORD_EU={}", "swordfish", "password"),
        ('dbPasswordProd = "{}"', "swordfish", "password"),
        ("process.env.API_KEY || '{}'", made_up(24), "secret"),
        ("DB_PW={}", "swordfish", "password"),
        ("user: jo, pass: {}", "hunter22", "password"),
        ("Password → {}", "hunter22", "password"),
        ('setPassword("{}")', "hunter22", "password"),
        ("SET PASSWORD FOR 'jo'@'%' = '{}';", "swordfish", "password"),
        ("jo:{}@tcp(db:3306)/shop", "swordfish", "password"),
        ("htpasswd -b users jo {}", "swordfish", "password"),
        ("openssl rsa -passin pass:{}", "swordfish", "password"),
        ("- name: MAPS_KEY\n  value: {}", made_up(24), "secret"),
        ("PASS={}", "hunter22", "password"),
        ("API_TOKEN={}", "test-token-123", "secret"),
        ("- name: DB_PASSWORD\n  value: {}\n- name: PORT", "swordfish", "password"),
        ("- value: {}\n  name: DB_PASSWORD\n- value: shop1\n  name: DB", "swordfish", "password"),
        ('[{{"value": "{}", "name": "API_KEY"}}]', made_up(24), "secret"),
        ('<add value="{}" key="SmtpPassword"/>', "hunter22", "password"),
        ("Log in with the password {}", "hunter2", "password"),
        ("- name: DB_PASSWORD\n  # prod\n  value: {}", "swordfish", "password"),
        ("password: |\n  {}\nport: 1", "hunter22", "password"),
        ("<password>{}</password>", "swordfish", "password"),
        ("ALTER USER jo PASSWORD '{}';", "swordfish", "password"),
        ("The password is “{}”.", "correct horse battery", "password"),
        ("|User|Password|Role|\n|-|-|-|\n|jo|{}|admin1|", "hunter22", "password"),
        ("use {} here", "acme_live_" + made_up(32), "token"),
        ("STRIPE_KEY={}", made_up(24), "secret"),
        ('  "MAPS_KEY": "{}",', "live_" + made_up(30), "secret"),
        ("curl -s -u admin:{} https://ci.example.com", "hunter2", "password"),
        ("curl https://ci.example.com \\\n  --user 'jo:{}'", "swordfish", "password"),
        ("Run `mysqldump -uroot -p{} shop`.", "S3cret!x", "password"),
        ("mysql -h db -u root -p{} shop", "swordfish", "password"),
        ("sshpass -p {} ssh box", "swordfish", "password"),
        ("redis-cli -h cache -a {} ping", "swordfish", "password"),
        ("Authorization: Bearer {}", made_up(32), "token"),
        ('"Authorization": "Basic {}"', "YWxhZGRpbjpvcGVuc2VzYW1l", "token"),
        ("a\n{}\nb", f"{BEGIN}\n{BODY}\nab==\n{END}", "private key"),
        (
            "{}",
            f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{BODY}\n{END}",
            "private key",
        ),
        ('{{"private_key": "{}"}}', rf"{BEGIN}\n{made_up(64)}\n{END}", "private key"),
        ("cut off: {}\n\nThe rest stays.", f"{BEGIN}\n{BODY}", "private key"),
        ("a {} b", "<private>one\ntwo</private>", "private text"),
        ("a {} b", "<PRIVATE>one <private>two</private> three</PRIVATE>", "private text"),
        ("a {}", "<private>never closed\nat all", "private text"),
    ],
    ids=lambda value: value[:30],
)
def test_only_the_secret_itself_is_replaced(frame, secret, kind):
    masked = mask(frame.format(secret))
    assert (masked.text, masked.kinds) == (frame.format(f"[masked {kind}]"), (kind,))


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, 0f8fad5b-d9cb-469f-a165-70867728950e",
        'key = os.environ["KEY"]',
        'api_key = os.environ["API_KEY"]; token = get_token(); secret = settings.JWT_SECRET',
        "connect(user=user, password=password)",
        "connect(user=name, password=entered, token=next_token)",
        "def login(password: str, token: Optional[str] = None, private_key: Ed25519PrivateKey):",
        "if password == 'x' or token is None:",
        "DB_PASSWORD=${DB_PASSWORD} API_KEY=$KEY2 TOKEN=<your token> SECRET=... PWD=/srv/app",
        "password: ${{ secrets.DB_PASSWORD }}",
        'API_KEY="your-api-key-here"',
        'PASSWORD = "DB_PASSWORD"',
        "postgres://user:password@host/db and postgres://app:${PASS}@db",
        "http://localhost:8080/@me, ssh://git@host:22/a, http://host:3000?to=jo@example.com",
        "Password: must have 12 characters. Password: required",
        "The password is hashed with bcrypt. The token is JWT-encoded. Passwords: argon2id",
        "Password hashing: argon2id; the password is argon2id",
        "The secret is base64-encoded. Access token: RS256-signed; the password is 12-character",
        "password = fields[2].value\npwd = os.getcwd()\nMYSQL_ROOT_PASSWORD: example",
        "max_tokens = 4096, token_count=12345678a, password_file=/run/secrets/db1",
        'token = "identifier"; eos_token = "<|endoftext|>"',
        "Send the bearer authentication header; Authorization: Bearer <token>",
        "task-management-and-scheduling-service uses sk-learn-compatible-estimators-only",
        f'HEADER = "{BEGIN}"\nFOOTER = "{END}"',
        "Text in `<private>` tags is hidden. fn sign(key: PKey<Private>) signs.",
        "The session token: rotated daily. 令牌 token：每天轮换一次不需要人工操作",
        f"PUBLIC_KEY={made_up(32)} CACHE_KEY={made_up(32)} STRIPE_KEY=pk_live_{made_up(24)}",
        "USER_KEY = 'user_preferences_version_2'; TLS_KEY=/etc/ssl/a1b2c3d4e5f6a7b8c9",
        "curl -u user:password host; curl -u $USER:$PASS host; curl -u jo:<token> host",
        "curl -s https://get.example.com | docker run -u 1000:1000 image",
        "mysql -u root -p shop; docker run --name mysql -p3306:3306 mysql:8",
        "The mysql client is slow so run find . -print or go test -parallel 4",
        "Refresh token: 30-day lifetime; the signing key is ECDSA-P256",
        'token: space-inline-200\ntoken: "color.gray.500"\nsecret: prod/db-credentials-v2',
        "secret: Uint8Array\nlogin({ idToken: web3authJwt, privateKey: ed25519Seed })",
        "Password: 90-day rotation. The password is SHA-1 hashed. API key: 32-char hex",
        "the encryption key is XChaCha20-Poly1305; token: 2024-01-05T10:00:00Z",
        f"PASSWORD_FILE=db1.txt TOKEN_ID={made_up(24)} passwordHash = '{made_up(24)}'",
        "PASSWORD_POLICY=strict\nTOKEN_EXPIRY=3600s\n--- PASS: TestLogin2 (0.01s)",
        "| password | varchar255 | not null |\n\n| Token | Use |\n|-|-|\n| gray-100 | Text |",
        "OPENAI_API_KEY=sk-xxx ANTHROPIC_API_KEY=sk-ant-... JWT_SECRET=replace-with-a-secret",
        'NoPassword = 0x00010000; SCOPE_TOKEN = "$ARGUMENTS[0]"',
        "Users are identified by 'email'. Run the login script with mkdir -p build/out",
        "token: fontSizeBase300\nReset password: AUTH-1234\nForgot password: issue#123",
        "secret: projects/123456789/secrets/db/versions/3\npassword: vault:secret/data/db1",
        "密码：至少8位，包含字母。密码：bcrypt加密",
        f"sha512-{made_up(60)} toolu_{made_up(24)} build-{'3f78a6' * 6} https://git@host/a",
        "session_id: 0f8fad5b-d9cb-469f-a165-70867728950e; Cookie: theme=dark",
        "Fill the password input1, then the password field2.",
        "- name: HOST\n  value: dbhost12\n- name: DB_PASSWORD\n  valueFrom: vault",
        '{"value": "dbhost12", "name": "PASSWORD_FILE"}, {"value": "shop22"}, {"name": "PASSWORD"}',
        "",
    ],
)
def test_ordinary_code_and_notes_stay_as_they_are(text):
    masked = mask(text)
    assert (masked.text, masked.kinds) == (text, ())


@pytest.mark.parametrize("setting", invented_secrets.TUNED + invented_secrets.HELD_OUT)
def test_each_sort_of_secret_is_masked_in_a_common_setting_and_the_setting_stays(setting):
    for _, text, secret in invented_secrets.filled([setting]):
        masked = mask(text)
        assert masked.text == text.replace(secret, f"[masked {masked.kinds[0]}]")


def test_each_kind_is_named_once():
    github, aws = TOKENS[0][1], TOKENS[4][1]
    assert mask(f"{github} {aws}{github}").kinds == ("GitHub token", "AWS key")


PIECES = [
    *(token for _, token in TOKENS[::3]),
    *("password", "TOKEN", "api_key", "=", ": ", " is ", '"', "`", " ", "\n", "://", ":", "@", "a"),
    *(
        "|",
        "\n|-|\n",
        "\n value: ",
        "“",
        "”",
        "_EU",
        "?key=",
        "Cookie: sid=",
        "IDENTIFIED BY '",
        "'",
    ),
    *("curl -u a:", "mysql -p", "A_KEY", made_up(24)),
    *("hunter2", "Bearer ", "<private>", "</private>", BEGIN, END, BODY, "[masked ", "]", "\ud83d"),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_again_changes_nothing(text):
    once = mask(text)
    again = mask(once.text)
    assert (again.text, again.kinds) == (once.text, ())
    assert TOKENS[0][1] not in once.text
    assert bool(once.kinds) == (once.text != text)
