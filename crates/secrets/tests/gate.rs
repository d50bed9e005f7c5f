//! What the scanner must catch, and what it must let through. Values are put together at run time.

use std::collections::BTreeSet;

use handoff_secrets::{Certainty, examples, mask, report, scan};

fn random() -> String {
    ["q7Rk", "2mZx", "9TbW", "4vLp", "8sNd", "3hYc"].concat()
}

#[test]
fn every_shape_finds_its_example_wherever_it_stands() {
    for (rule, key) in (0..20).flat_map(examples) {
        for (before, after) in
            [("", ""), ("use `", "` here"), ("\"x\\n", "\""), ("鍵は", "です"), ("a%20", "&b")]
        {
            let text = format!("{before}{key}{after}");
            assert_eq!(mask(&text), format!("{before}[REDACTED {rule}]{after}"), "{text}");
        }
    }
}

#[test]
fn there_are_at_least_sixty_shapes() {
    assert!(examples(0).iter().map(|(rule, _)| rule).collect::<BTreeSet<_>>().len() >= 60);
}

#[test]
fn credentials_are_found_by_their_surroundings() {
    use Certainty::{Likely, Secret};
    let cases = [
        ("redis://:@@@cache:6379/0", Secret),
        ("postgres://app:@@@db.internal/app", Secret),
        ("Authorization: Bearer @@", Secret),
        ("-H 'Authorization: token @@'", Secret),
        ("Cookie: theme=dark; sid=@@", Secret),
        ("https://a.blob.core.windows.net/c?sv=2024&sig=@@", Secret),
        ("curl -u admin:@@ https://host", Secret),
        ("mysql -u root -p@@ shop", Secret),
        ("redis-cli -h cache -a @@", Secret),
        ("AWS_SECRET_ACCESS_KEY=@@/K7+@@", Likely),
        ("export DB_PASS='@@'", Likely),
        ("STRIPE_KEY=@@", Likely),
        ("{\"clientSecret\": \"@@\"}", Likely),
        ("{\\\"api_key\\\":\\\"@@\\\"}", Likely),
        ("  password: @@", Likely),
        ("- **API key:** `@@`", Likely),
        ("**Password**: @@", Likely),
        ("| token | @@ |", Likely),
        ("<password>@@</password>", Likely),
        ("X-Api-Key: @@", Likely),
        ("deploy --token @@ --force", Likely),
        ("deploy --password=@@", Likely),
        ("https://host/v1?access_token=@@&page=2", Likely),
        ("Server=db;Password=@@;Pooling=true", Likely),
        ("//registry.test/:_authToken=@@", Likely),
        ("the staging password is @@.", Likely),
    ];
    for (template, certainty) in cases {
        let text = template.replace("@@", &random());
        assert_eq!(
            scan(&text).iter().map(|found| found.certainty).collect::<Vec<_>>(),
            [certainty],
            "{template}"
        );
        assert!(!mask(&text).contains(&random()[..6]), "{template}");
        assert_eq!(scan(&mask(&text)), [], "masked text passes: {template}");
    }
}

#[test]
fn what_stands_beside_a_label_and_looks_random_is_a_credential_in_any_syntax() {
    let forms = [
        "DB_PASSWORD_PROD=@@",
        "API_KEY_PROD=@@",
        "DBPASS=@@",
        "PGPASSWORD=@@ psql",
        "AZURE_STORAGE_KEY=@@",
        "ENV GITLAB_TOKEN_RO @@",
        "define('DB_PASSWORD', '@@');",
        "os.environ[\"APIKey\"] = \"@@\"",
        "builder.setPassword(\"@@\")",
        "- name: DB_PASSWORD\n  value: @@",
        "{\"name\": \"API_TOKEN\", \"value\": \"@@\"}",
        "<add key=\"ApiKey\" value=\"@@\" />",
        "variable \"db_password\" {\n  default = \"@@\"\n}",
        "app:@@@tcp(db:3306)/prod",
        "sqlplus scott/@@@orcl",
        "CREATE USER app WITH PASSWORD '@@';",
        "CREATE USER app IDENTIFIED BY '@@';",
        "curl -H 'Authorization: @@'",
        "machine api.test login bob password @@",
        "the password for the staging db is @@",
        "log in as bob with password @@",
        "user: bob pass: @@",
        "login: bob / @@",
        "Here is the token:\n@@",
        "Here is the token for the staging box:\n\n```\n@@\n```",
        "use @@ as the token",
        "gh secret set DEPLOY --body @@",
        "az login -u bob -p @@",
        "password:\u{a0}@@",
        "Passwort: @@",
        "le mot de passe est @@",
        "la contraseña es @@",
        "senha: @@",
        "Пароль от базы: @@",
        "密码：@@",
        "数据库密码是@@。",
        "パスワードは@@です",
        "비밀번호: @@",
        "पासवर्ड: @@",
        "كلمة المرور: @@",
    ];
    for form in forms {
        let text = form.replacen("@@", &random(), 1);
        assert_eq!(scan(&text).len(), 1, "{form}");
        assert!(!mask(&text).contains(&random()[16..]), "{form}");
    }
}

#[test]
fn hex_symbols_and_a_lone_answer_are_masked() {
    let hex = ["9f86d081", "884c7d65", "9a2feaa0", "c55ad015"].concat();
    let symbols = ["x7(k", "2_@m", "!9q$", "=w4^", "b8z)", "r3&v", "n5t1", "c6yd"].concat();
    for (text, value) in [
        (format!("the api key for staging is {hex}"), &hex),
        (format!("SECRET_KEY = '{symbols}'"), &symbols),
        (format!("SECRET_KEY={symbols}"), &symbols),
        (random(), &random()),
    ] {
        assert!(!mask(&text).contains(&value[value.len() - 8..]), "{text}");
    }
}

#[test]
fn passwords_that_people_choose_are_found() {
    let forms = ["DB_PASSWORD=@@", "\"password\": \"@@\"", "amqp://app:@@@mq/"];
    for password in
        ["hunter22", "Tr0ub4dor&3", "p@ssW0rd!", "Winter_2026", "correcthorsebatterystaple"]
    {
        for form in forms {
            assert!(
                !mask(&form.replacen("@@", password, 1)).contains(&password[3..]),
                "{form} {password}"
            );
        }
    }
}

#[test]
fn basic_auth_is_told_from_the_english_word() {
    assert_eq!(
        mask(&["Basic YWxhZGRp", "bjpvcGVuc2VzYW1l"].concat()),
        "Basic [REDACTED authorization]"
    );
    assert_eq!(scan("Basic authentication, basic CRUD4users and Basic ES2020"), []);
}

#[test]
fn a_private_key_is_masked_whole_even_when_cut_short() {
    let [header, footer] =
        ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE {}-----", "KEY"));
    let body = format!("{0}{0}\n{0}{0}", random());
    assert_eq!(mask(&format!("a\n{header}\n{body}\n{footer}\nb")), "a\n[REDACTED private-key]\nb");
    assert_eq!(mask(&format!("{header}\n{body}\nand so on")), "[REDACTED private-key]\nand so on");
}

#[test]
fn prose_code_hashes_ids_and_placeholders_pass() {
    let harmless = r#"
        git switch task-1234-migrate-the-ledger-importer-to-streaming
        sk-learn-compatible-estimator-interface and risk-assessment-for-the-2026-migration
        postgres://app:${DB_PASS}@db/app postgres://user:password@localhost redis://:<password>@host
        https://host:8080/@scope/package ssh://git@host:22/repo http://[::1]:80/a@b
        api_key = os.environ["API_KEY"]
        secret: rotated yesterday
        token = get_token(user2)
        let token = self.tokens.next2();
        password: Option<String>, secret: &str, token: CancellationToken
        password = request.form["password"]
        const apiKey = process.env.OPENAI_API_KEY;
        password: hashed with argon2id, token: HS256, password: argon2id, auth: oauth2
        API_KEY=your-api-key-here TOKEN=<token> SECRET=$SECRET_2 DB_PASSWORD=changeme123
        GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        ANTHROPIC_API_KEY=sk-ant-... or sk-ant-your-key-goes-right-here or ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        Authorization: Bearer $TOKEN, Bearer YOUR_ACCESS_TOKEN, a bearer authentication scheme
        commit 9fceb02d0ae598e95dc970b74767f19372d61af8, session 3f1df55e-b681-4db0-ba5c-03d8ce3dfa6d
        integrity: sha512-4vLp8sNd3hYcq7Rk2mZx9TbW4vLp8sNd3hYc== cache_key: 9fceb02d0ae598e9
        max_token: 4096, tokens: 1500000, next_page_token=Cg8KDWFiYzEyMzQ1Ng
        private_key: ~/.ssh/id_ed25519, PWD=/home/u/app2, secret: db-credentials
        docker run -u 1000:1000 mysql -p 3306:3306 and mysql -u root -p shop
        STAMP=$(date -u +%Y-%m-%dT%H:%M:%SZ); rsync -u deploy/a@host2:Build2024/x .
        curl localhost/health; docker run -u node:node app
        the token is expired and the password is wrong; pass --token to authenticate
        if (token == expectedToken2 || password === confirm1) {}
        -----BEGIN PUBLIC KEY----- and -----BEGIN CERTIFICATE-----
        | Token | Meaning |
        password: [REDACTED credential]
        Password: 1Password vault 'Eng'
        secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-AbC123
        secret: k8s-db-creds
        - [x] Reset password: e2e-tested
        secret: Uint8Array, key: Base64String
        PWD=/srv/app2/releases/20260101
        The token refresh was fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8
        The password is in op://Eng/db/password, and the key in ~/.aws/credentials
        SECRET_KEY_ID=3f1df55e-b681-4db0-ba5c-03d8ce3dfa6d TOKEN_URL=https://a.test/oauth2/v4
        All 1309 tests pass on feat/ENG-1234-oauth2-login
        image: registry/app:v1.2@sha256:9fceb02d0ae598e9 and actions/checkout@v4
    "#;
    assert_eq!(report(harmless), []);
}

#[test]
fn a_report_names_lines_and_holds_no_value() {
    let key = &examples(1)[0].1;
    let hits = report(&format!(
        "fine\r\nA_TOKEN={} and {key} too\r\nfine\npassword: {}",
        random(),
        random()
    ));
    let lines: Vec<_> =
        hits.iter().map(|hit| format!("{} {} {}", hit.line, hit.certainty, hit.masked)).collect();
    let both = "2 secret A_TOKEN=[REDACTED credential] and [REDACTED anthropic-key] too";
    assert_eq!(lines, [both, "4 likely password: [REDACTED credential]"]);
}

#[test]
fn a_finding_hides_no_mark_of_another() {
    let value = ["Xk9f", "Q2mZ", "p7Lw3"].concat();
    assert!(!mask(&format!("sshpass -p login -p {value}")).contains(&value));
}
