//! What a column's name suggests that it holds, and text to match.

use fake::Fake;
use fake::faker::{address, company, currency, internet, lorem, name, phone_number};
use rand::{Rng, RngExt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    /// The row's number, for a key.
    Serial,
    Id,
    Email,
    Phone,
    City,
    Country,
    CountryCode,
    Street,
    PostalCode,
    FirstName,
    LastName,
    Name,
    UserName,
    Company,
    Currency,
    Url,
    IpAddress,
    Age,
    Year,
    Birth,
    Sentence,
    Words,
    ChangeType,
    ChangeSequence,
}

/// Whole words of a name in `snake_case`. The first that fits wins.
const CLUES: [(&[&str], Topic); 20] = [
    (&["id", "uuid", "guid"], Topic::Id),
    (&["email", "emails", "mail"], Topic::Email),
    (&["phone", "phones", "telephone", "mobile", "fax"], Topic::Phone),
    (&["city", "town"], Topic::City),
    (&["country_code"], Topic::CountryCode),
    (&["country", "nationality"], Topic::Country),
    (&["postal", "postcode", "zip", "zipcode"], Topic::PostalCode),
    (&["ip"], Topic::IpAddress),
    (&["street", "address"], Topic::Street),
    (&["first_name", "firstname", "given_name"], Topic::FirstName),
    (&["last_name", "lastname", "surname", "family_name"], Topic::LastName),
    (&["username", "user_name", "login"], Topic::UserName),
    (&["company", "employer", "organization", "organisation"], Topic::Company),
    (&["currency"], Topic::Currency),
    (&["url", "uri", "link", "website"], Topic::Url),
    (&["name", "fullname", "author"], Topic::Name),
    (&["age"], Topic::Age),
    (&["year"], Topic::Year),
    (&["born", "birth", "birthday", "birthdate", "dob"], Topic::Birth),
    (&["description", "comment", "note", "notes", "summary", "message", "text"], Topic::Sentence),
];

impl Topic {
    pub fn of(snake_name: &str) -> Self {
        let bounded = format!("_{snake_name}_");
        let is_word = |word: &&str| {
            bounded.match_indices(word).any(|(at, _)| {
                bounded[..at].ends_with('_') && bounded[at + word.len()..].starts_with('_')
            })
        };
        CLUES
            .iter()
            .find(|(words, _)| words.iter().any(is_word))
            .map_or(Self::Words, |(_, topic)| *topic)
    }

    /// Mail and web addresses are in the domains that are kept for examples.
    pub fn text(self, row: u64, rng: &mut impl Rng) -> String {
        match self {
            Self::Serial => row.to_string(),
            Self::Id => format!("{:08x}", rng.random::<u32>()),
            Self::Email => internet::en::SafeEmail().fake_with_rng(rng),
            Self::Phone => phone_number::en::PhoneNumber().fake_with_rng(rng),
            Self::City => address::en::CityName().fake_with_rng(rng),
            Self::Country => address::en::CountryName().fake_with_rng(rng),
            Self::CountryCode => address::en::CountryCode().fake_with_rng(rng),
            Self::Street => format!(
                "{} {}",
                rng.random_range(1..300),
                address::en::StreetName().fake_with_rng::<String, _>(rng)
            ),
            Self::PostalCode => address::en::ZipCode().fake_with_rng(rng),
            Self::FirstName => name::en::FirstName().fake_with_rng(rng),
            Self::LastName => name::en::LastName().fake_with_rng(rng),
            Self::Name => name::en::Name().fake_with_rng(rng),
            Self::UserName => internet::en::Username().fake_with_rng(rng),
            Self::Company => company::en::CompanyName().fake_with_rng(rng),
            Self::Currency => currency::en::CurrencyCode().fake_with_rng(rng),
            Self::Url => {
                format!("https://example.com/{}", lorem::en::Word().fake_with_rng::<&str, _>(rng))
            }
            Self::IpAddress => format!("192.0.2.{}", rng.random::<u8>()),
            Self::Sentence => lorem::en::Sentence(4..12).fake_with_rng(rng),
            _ => lorem::en::Word().fake_with_rng(rng),
        }
    }
}
